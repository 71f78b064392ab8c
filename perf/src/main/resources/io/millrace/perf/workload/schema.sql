CREATE DATABASE shop CHARACTER SET utf8mb4 COLLATE utf8mb4_general_ci;

CREATE TABLE shop.orders (
  id BIGINT PRIMARY KEY,
  order_no VARCHAR(32) NOT NULL,
  user_id BIGINT NOT NULL,
  merchant_id INT NOT NULL,
  merchant_name VARCHAR(64) NOT NULL,
  city_id INT NOT NULL,
  district VARCHAR(16) NOT NULL,
  category VARCHAR(16) NOT NULL,
  channel VARCHAR(16) NOT NULL,
  status ENUM('CREATED','PAID','ACCEPTED','DELIVERING','DELIVERED','COMPLETED','CANCELLED','REFUNDED') NOT NULL,
  is_member TINYINT NOT NULL,
  item_count SMALLINT NOT NULL,
  total_amount DECIMAL(10,2) NOT NULL,
  discount_amount DECIMAL(10,2) NOT NULL,
  delivery_fee DECIMAL(6,2) NOT NULL,
  coupon_code VARCHAR(24),
  recipient_name VARCHAR(32) NOT NULL,
  recipient_phone VARCHAR(16) NOT NULL,
  address VARCHAR(128) NOT NULL,
  longitude DECIMAL(9,6) NOT NULL,
  latitude DECIMAL(9,6) NOT NULL,
  remark VARCHAR(128) NOT NULL,
  detail TEXT NOT NULL,
  eta_minutes SMALLINT NOT NULL,
  rider_id BIGINT,
  rating TINYINT,
  paid_at DATETIME(3),
  created_at DATETIME(3) NOT NULL,
  updated_at DATETIME(3) NOT NULL,
  version INT NOT NULL
);

CREATE TABLE shop.payments (
  id BIGINT PRIMARY KEY,
  order_id BIGINT NOT NULL,
  method ENUM('WECHAT','ALIPAY','CARD','WALLET') NOT NULL,
  status ENUM('SUCCESS','REFUNDED') NOT NULL,
  amount DECIMAL(10,2) NOT NULL,
  trade_no VARCHAR(40) NOT NULL,
  created_at DATETIME(3) NOT NULL,
  updated_at DATETIME(3) NOT NULL,
  version INT NOT NULL
);

CREATE TABLE shop.deliveries (
  id BIGINT PRIMARY KEY,
  order_id BIGINT NOT NULL,
  rider_id BIGINT NOT NULL,
  city_id INT NOT NULL,
  status VARCHAR(16) NOT NULL,
  distance_m INT NOT NULL,
  fee DECIMAL(6,2) NOT NULL,
  created_at DATETIME(3) NOT NULL,
  updated_at DATETIME(3) NOT NULL,
  version INT NOT NULL
);

CREATE TABLE shop.rider_pings (
  id BIGINT PRIMARY KEY AUTO_INCREMENT,
  rider_id BIGINT NOT NULL,
  longitude DECIMAL(9,6) NOT NULL,
  latitude DECIMAL(9,6) NOT NULL,
  seen_at DATETIME(3) NOT NULL
);

CREATE TABLE shop.markers (
  id INT PRIMARY KEY,
  status VARCHAR(16) NOT NULL,
  version INT NOT NULL
);
