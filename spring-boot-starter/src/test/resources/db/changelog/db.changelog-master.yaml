# The store's first script fails if the cache has opened, and made its tables, before Liquibase runs.
databaseChangeLog:
  - changeSet:
      id: orders
      author: test
      changes:
        - sqlFile: {path: db/migration/V1__orders.sql}
  - changeSet:
      id: topiccache-1
      author: test
      changes:
        - sqlFile: {path: db/topiccache/postgres/V1__create.sql, splitStatements: false}
