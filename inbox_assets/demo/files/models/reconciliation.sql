-- What each branch sold, against what reached the bank.
with sold as (
    select _part as branch, sum(amount) as sold
    from orders.temiz where _day = $day group by all
), banked as (
    select branch, sum(amount) as banked
    from bank.temiz where _day = $day and branch is not null group by all
)
select branch, sold, banked, coalesce(banked, 0) - coalesce(sold, 0) as difference
from sold full join banked using (branch)
