"""What needs a person: one list of problems, for `status`, alerts, metrics and the UI alike."""
