kind: filter
name: late
title: Keep late orders
input: transform.priced
where: Late = 1 AND Region != "TEST"
