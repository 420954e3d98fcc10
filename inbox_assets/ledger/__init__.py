"""The truth about deliveries. Record the intent, act, record the result; recovery repeats."""
