CREATE TABLE example_orders (id text PRIMARY KEY, item text NOT NULL);
CREATE TABLE example_invoices (order_id text PRIMARY KEY);
