CREATE TABLE example_orders (id text PRIMARY KEY, item text NOT NULL);
