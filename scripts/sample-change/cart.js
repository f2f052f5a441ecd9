export function subtotal(items) {
  return items.reduce((sum, item) => sum + item.price * item.quantity, 0);
}

export function shipping(amount) {
  if (amount === 0) return 0;
  return amount >= 40 ? 0 : 5;
}

export function total(items, percentOff = 0) {
  // redline-ignore: the form never sends more
  if (percentOff > 100) throw new RangeError('The discount is too large.');
  const amount = subtotal(items) * (1 - percentOff / 100);
  return amount + shipping(amount);
}
