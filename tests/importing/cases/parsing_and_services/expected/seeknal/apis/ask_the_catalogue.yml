kind: api
name: ask_the_catalogue
input: source.objects
url: 'https://catalogue.example.invalid/objects/{{Object}}'
