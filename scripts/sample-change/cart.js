export function subtotal(items) {
  return items.reduce((sum, item) => sum + item.price * item.quantity, 0);
}

export function shipping(amount) {
  if (amount === 0) return 0;
  return amount >= 50 ? 0 : 5;
}

export function total(items, percentOff = 0) {
  const amount = subtotal(items) * (1 - percentOff / 100);
  return amount + shipping(amount);
}
