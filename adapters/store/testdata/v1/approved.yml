approved:
- launch:00000000000000000000000000000012
- launch:9f86d081884c7d659a2feaa0c55ad015
project: /home/me/my project
version: 1
