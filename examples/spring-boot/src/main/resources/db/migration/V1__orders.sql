CREATE TABLE example_orders (id varchar(255) PRIMARY KEY, item text NOT NULL);
CREATE TABLE example_invoices (order_id varchar(255) PRIMARY KEY);
