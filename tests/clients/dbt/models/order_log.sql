{{ config(materialized='incremental', unique_key='id', on_schema_change='fail') }}
SELECT id, amount FROM {{ ref('paid_orders') }}
{% if is_incremental() %} WHERE id >= (SELECT max(id) FROM {{ this }}) {% endif %}
