name: Library fines
description: What each borrower owes for late books.
environments:
  dev:
    bindings: {source.loans: nkgjzjmzwa}
