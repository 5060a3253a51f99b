kind: transform
name: slicing
title: Probe slicing
group: formulas
input: filter.one
edits:
  - add: Slicing and padding
    formula: >-
      CONCAT(SUBSTRING("abcde", 2, 2), "|",
      LEFT_PART("abcde", 2), "|",
      LEFT_SUBSTR("abcde", 2), "|",
      PAD_RIGHT("abcde", 3, "0"), "|",
      COALESCE(TO_TEXT(SPLIT_PART("a-b", "-", 3)), "null"))
  - add: Regexes that do not match
    formula: >-
      CONCAT(COALESCE(TO_TEXT(REGEX_EXTRACT("abc", "([0-9])")), "null"), "|",
      COALESCE(TO_TEXT(REGEX_SEARCH("abc", "[0-9]")), "null"))
  - {add: Probe, value: slicing}
keep: [Probe, Slicing and padding, Regexes that do not match]
