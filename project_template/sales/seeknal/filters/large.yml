kind: filter
name: large
title: Keep real, large orders
group: prepare
input: transform.priced
where: Net > @min_net AND Region != "TEST"
