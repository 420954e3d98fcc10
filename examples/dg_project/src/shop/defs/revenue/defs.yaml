type: dagster_dbt.DbtProjectComponent
template_vars_module: .conditions

attributes:
  project: "{{ context.project_root }}/dbt"
  cli_args:
    - build
    - --vars:
        first: "{{ partition_time_window.start.date().isoformat() }}"
        until: "{{ partition_time_window.end.date().isoformat() }}"

post_processing:
  assets:
    - target: revenue
      attributes:
        partitions_def: "{{ days }}"
        automation_condition: "{{ changed }}"
