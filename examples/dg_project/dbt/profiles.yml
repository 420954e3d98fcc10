shop:
  target: local
  outputs:
    local:
      type: duckdb
      path: "{{ env_var('SHOP') }}/shop.duckdb"
      attach:
        - path: "{{ env_var('SHOP') }}/homes/eu/warehouse.duckdb"
          alias: eu_warehouse
          read_only: true
