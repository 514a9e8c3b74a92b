{{ config(materialized='view') }}
SELECT id, city, amount FROM {{ source('shop', 'orders') }} WHERE amount > 0
