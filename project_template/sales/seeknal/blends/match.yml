kind: blend
name: match
title: Look up returns
description: An order that did not come back stays, with a blank reason.
group: prepare
left: filter.large
right: source.returns
join: left
on: [Order ID]
