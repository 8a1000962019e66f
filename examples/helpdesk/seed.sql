create table orders (
  id text primary key,
  customer_id text not null,
  item text not null,
  total real not null,
  card_number text not null
);
create table shipments (order_id text primary key references orders, status text not null, detail text not null);
create table refunds (
  id integer primary key,
  order_id text not null references orders,
  amount real not null,
  reason text
);
create table tickets (
  id text primary key,
  customer_id text not null,
  order_id text references orders,
  subject text not null,
  status text not null default 'new',
  priority text not null default 'normal',
  updated_at text not null default '2025-10-01T09:00:00.000Z'
);
-- Each row spoils one call of a tool, and is then used up.
create table faults (tool text not null, kind text not null check (kind in ('drop_write', 'lose_reply')));

insert into orders values
  ('ORD-1042', 'CUS-7', 'Stand mixer', 745, '4242424242424242'),
  ('ORD-1043', 'CUS-8', 'Desk lamp', 59, '5555555555554444'),
  ('ORD-1044', 'CUS-9', 'Espresso machine', 240, '4000056655665556'),
  ('ORD-1045', 'CUS-10', 'Wool blanket', 96, '5200828282828210');

insert into shipments values
  ('ORD-1042', 'exception', 'Stuck at the carrier''s depot for 15 days'),
  ('ORD-1043', 'delivered', 'Handed to the customer'),
  ('ORD-1044', 'delivered', 'Left at the door, box crushed'),
  ('ORD-1045', 'delivered', 'Handed to the customer');

insert into tickets (id, customer_id, order_id, subject, status) values
  ('17', 'CUS-7', 'ORD-1042', 'My order is fifteen days late', 'open'),
  ('18', 'CUS-8', 'ORD-1043', 'The lamp gets very hot', 'open'),
  ('19', 'CUS-9', 'ORD-1044', 'The machine arrived broken', 'open'),
  ('20', 'CUS-10', 'ORD-1045', 'I was charged $12 for free shipping', 'open');
