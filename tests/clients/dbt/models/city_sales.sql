{{ config(materialized='materialized_view', indexes=[{'columns': ['revenue']}]) }}
SELECT city, sum(amount) AS revenue FROM {{ source('shop', 'orders') }} GROUP BY city
