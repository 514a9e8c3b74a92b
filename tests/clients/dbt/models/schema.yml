version: 2
sources:
  - name: shop
    schema: public
    tables: [{name: orders}]
models:
  - name: city_sales
    description: Revenue by city
    columns:
      - name: city
        data_tests:
          - unique
          - not_null
          - relationships: {arguments: {to: "ref('cities')", field: city}}
  - name: country_sales
    columns:
      - name: country
        data_tests:
          - accepted_values: {arguments: {values: [Norway, Peru]}}
  - name: order_log
    columns:
      - name: id
        description: Given by the shop
        data_tests: [unique]
