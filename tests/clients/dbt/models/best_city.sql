{{ config(materialized='table') }}
SELECT city, revenue FROM {{ ref('city_sales') }} ORDER BY revenue DESC LIMIT 1
