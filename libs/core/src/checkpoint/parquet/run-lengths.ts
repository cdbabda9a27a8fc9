/**
 * Fills `output`, which holds zeros, from Parquet's hybrid of run lengths and bit packing. Returns how many of the numbers equal
 * `counted`, which for definition levels is how many values the page holds.
 */
export function readRuns(
  bytes: Uint8Array,
  bitWidth: number,
  output: Uint8Array | Uint32Array,
  counted = -1,
): number {
  if (bitWidth > 32) throw new Error('a page has an impossible bit width');
  let at = 0;
  let filled = 0;
  let matches = 0;
  while (filled < output.length) {
    let header = 0;
    for (let weight = 1, more = true; more; weight *= 128) {
      const byte = bytes[at++];
      if (byte === undefined) throw new Error('a page ends early');
      header += (byte & 0x7f) * weight;
      more = byte >= 0x80;
    }
    const size = Math.floor(header / 2);
    const isPacked = header % 2 === 1;
    const count = Math.min(isPacked ? size * 8 : size, output.length - filled);
    if (at + Math.ceil(((isPacked ? count : 1) * bitWidth) / 8) > bytes.length) {
      throw new Error('a page ends early');
    }
    if (isPacked) {
      matches += unpack(bytes, at, bitWidth, output, filled, count, counted);
      at += size * bitWidth;
    } else {
      let value = 0;
      for (let shift = 0; shift < bitWidth; shift += 8) value |= bytes[at++]! << shift;
      if (value !== 0) output.fill(value, filled, filled + count);
      if (value === counted) matches += count;
    }
    filled += count;
  }
  return matches;
}

function unpack(
  bytes: Uint8Array,
  at: number,
  bitWidth: number,
  output: Uint8Array | Uint32Array,
  first: number,
  count: number,
  counted: number,
): number {
  let matches = 0;
  let used = 0;
  for (let index = first; index < first + count; index++) {
    let value = 0;
    for (let have = 0; have < bitWidth;) {
      const take = Math.min(8 - used, bitWidth - have);
      value |= ((bytes[at]! >> used) & ((1 << take) - 1)) << have;
      have += take;
      used += take;
      at += used >> 3;
      used &= 7;
    }
    output[index] = value;
    if (value === counted) matches++;
  }
  return matches;
}
