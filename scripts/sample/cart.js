export function subtotal(items) {
  return items.reduce((sum, item) => sum + item.price, 0);
}

export function shipping(amount) {
  return amount >= 50 ? 0 : 5;
}

export function total(items, percentOff = 0) {
  const amount = subtotal(items) - percentOff;
  return amount + shipping(amount);
}
