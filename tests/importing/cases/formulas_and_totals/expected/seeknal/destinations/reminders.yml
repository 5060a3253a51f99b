kind: destination
name: reminders
input: summarize.owed_by_card
file: reminders.csv
sort: [Owed: desc]
