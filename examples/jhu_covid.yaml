# The daily reports of the JHU CSSE COVID-19 Data Repository (CC BY 4.0, Center for Systems Science
# and Engineering at Johns Hopkins University). From January to March 2020 their header changes
# twice, and their timestamps are spelled in four ways. Save this as feeds/covid.yaml.
description: Cumulative cases by place, as a full snapshot each day.
start: 2020-01-22
files:
  pattern: '(?P<day>\d\d-\d\d-\d{4})\.csv'
  day_format: "%m-%d-%Y"
columns:
  - {name: fips, type: text, may_be_absent: true}
  - {name: county, type: text, may_be_absent: true, aliases: [Admin2]}
  - {name: province, type: text, aliases: [Province/State]}     # matches Province_State too
  - {name: country, type: text, required: true, aliases: [Country/Region]}
  - name: last_update
    type: timestamp
    formats: ["%m/%d/%Y %H:%M", "%m/%d/%y %H:%M", "%Y-%m-%dT%H:%M:%S", "%Y-%m-%d %H:%M:%S"]
  - {name: latitude, type: float, may_be_absent: true, aliases: [Lat]}
  - {name: longitude, type: float, may_be_absent: true, aliases: [Long_]}
  - {name: confirmed, type: integer}
  - {name: deaths, type: integer}
  - {name: recovered, type: integer}
  - {name: active, type: integer, may_be_absent: true}
  - {name: combined_key, type: text, may_be_absent: true}
# No `key`: on 22 March the District of Columbia has two rows, and both count.
gates:
  rows: {min: 1}
  change: {of: sum(confirmed), drop: 10%, severity: warn}
summary:
  measures: {places: count(*), confirmed: sum(confirmed), deaths: sum(deaths)}
