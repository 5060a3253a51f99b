kind: xml
name: read_the_maker
input: source.objects
column: Record
mode: select
path: //maker
