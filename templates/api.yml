# Sends one web request for each row, and adds the reply as `Response Body`. Only Savant sends them.
kind: api
name: $name
input: $input
# {{Name}} is replaced by a column's or a parameter's value. This file goes into git, so keep keys out of the URL.
url: $url
# method: POST      # or PUT, PATCH, DELETE; GET by default
# response: text    # json by default
columns: {}    # any of Savant's columns about each request that later nodes use
# A local run reads the replies from a file with the URL's columns and `Response Body`, or else skips this node.
# recorded: data/replies.csv
