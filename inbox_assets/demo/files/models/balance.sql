-- A running total: each day goes on from the one before, and a correction carries forward.
select coalesce((select balance from models.balance where _day = $day - 1), 0)
    + coalesce(sum(amount), 0) as balance
from bank.temiz
where _day = $day
