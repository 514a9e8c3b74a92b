weir:
  target: dev
  outputs:
    dev:
      type: postgres
      host: 127.0.0.1
      port: "{{ env_var('WEIR_PORT') | as_number }}"
      user: root
      password: ""
      dbname: dev
      schema: analytics
      threads: 4
