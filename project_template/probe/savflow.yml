name: savflow probe
description: Tries what savflow assumes about Savant. Each output has one row for each assumption, with the value that came out.

groups:
  load: {title: Load the samples, description: Four made-up rows that every probe reads.}
  formulas: {title: Probe formulas, description: "If a step fails, delete it and run again."}
  rows: {title: Probe the common steps, description: "If a step fails, delete its branch up to the stack and run again."}
  shapes: {title: Probe the reshaping steps, description: "If a step fails, delete its branch up to the stack and run again."}
