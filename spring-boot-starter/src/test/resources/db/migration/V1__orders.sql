CREATE TABLE shop_order (id varchar(100) PRIMARY KEY);
