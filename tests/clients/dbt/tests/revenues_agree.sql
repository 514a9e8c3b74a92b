SELECT sum(revenue) FROM {{ ref('city_sales') }}
EXCEPT
SELECT sum(revenue) FROM {{ ref('country_sales') }}
