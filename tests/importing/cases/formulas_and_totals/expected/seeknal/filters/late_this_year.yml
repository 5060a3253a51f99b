kind: filter
name: late_this_year
input: transform.work_out_the_fine
where: '`Days Late` > 0 AND Due > TODAY() - INTERVAL 365 DAY'
