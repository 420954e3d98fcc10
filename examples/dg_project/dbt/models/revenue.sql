{{ config(materialized='incremental', incremental_strategy='delete+insert', unique_key='day') }}

-- Every day of the run gets a row, so that a day whose rows were withdrawn is replaced too.
select days.day::date as day, coalesce(sum(amount), 0) as revenue
from range(
    date '{{ var("first", "2026-03-01") }}', date '{{ var("until", "2026-03-01") }}', interval 1 day
) as days (day)
left join {{ source('eu_orders', 'temiz') }} on _day = days.day
group by all
