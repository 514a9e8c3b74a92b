{{ config(materialized='materialized_view') }}
SELECT country, sum(amount) AS revenue
FROM {{ ref('paid_orders') }} JOIN {{ ref('cities') }} USING (city)
GROUP BY country
