kind: stack
name: evidence
title: Gather the proof
description: Both inputs whole, then what explains the gap between them. A lost or doubled row would not add up.
group: review
inputs: [transform.signed, source.ledger, transform.pair_differences, transform.exception_amounts]
