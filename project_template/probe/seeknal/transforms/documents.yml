kind: transform
name: documents
title: Add text to take apart
group: shapes
input: filter.one
edits:
  - {add: Object, value: '{"b": 1, "a": {"c": true}, "d": [1]}'}
  - {add: Array, value: '[1, "a"]'}
  - {add: Xml, value: '<r id="7"><Line><Qty>2</Qty></Line></r>'}
  - {add: Spaced, value: '<r xmlns:n="urn:n"><n:v>1</n:v><v>2</v></r>'}
  - {add: Parts, value: "a;; b"}
  - {add: Empty, value: ""}
keep: [Id, Object, Array, Xml, Spaced, Parts, Empty, Word]
