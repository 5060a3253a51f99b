kind: filter
name: paid_fare
input: source.tickets
where: '`Fare` > 0 AND NOT IS_EMPTY(`Route`)'
mode: expression
