import { isIP } from 'node:net';

export interface Detector {
  /** The value of the tag. */
  readonly value: string;
  /** Tried on the column's name in lower_snake_case. */
  readonly name: RegExp;
  /** Tells this kind of value from others by itself. */
  isCertain(text: string): boolean;
  /** Counts only in a column whose name fits. */
  isPlausible?(text: string): boolean;
}

const digitsOf = (text: string): number[] => [...text.replaceAll(/\D/g, '')].map(Number);
const weighted = (digits: number[], weight: (index: number) => number): number =>
  digits.reduce((sum, digit, index) => sum + digit * weight(index), 0);

function passesLuhn(text: string): boolean {
  const terms = digitsOf(text)
    .reverse()
    .map((digit, index) => (index % 2 === 0 ? digit : 2 * digit - (digit > 4 ? 9 : 0)));
  return weighted(terms, () => 1) % 10 === 0;
}

function isBrazilianCpf(text: string): boolean {
  const digits = digitsOf(text);
  const checks = (count: number): boolean =>
    ((weighted(digits.slice(0, count), (index) => count + 1 - index) * 10) % 11) % 10 === digits[count];
  return /^\d{3}\.?\d{3}\.?\d{3}-?\d\d$/.test(text) && checks(9) && checks(10);
}

const isAmericanSsn = (text: string): boolean => /^(?!000|666|9)\d{3}-(?!00)\d\d-(?!0000)\d{4}$/.test(text);
const isBritishNino = (text: string): boolean => /^[A-CEGHJ-PR-TW-Z]{2}( ?\d\d){3} ?[A-D]$/.test(text);
const isCanadianSin = (text: string): boolean => /^\d{3}[ -]\d{3}[ -]\d{3}$/.test(text) && passesLuhn(text);
const isSpanishDni = (text: string): boolean =>
  /^\d{8}[A-Z]$/.test(text) && 'TRWAGMYFPDXBNJZSQVHLCKE'[Number(text.slice(0, 8)) % 23] === text[8];
const isDutchBsn = (text: string): boolean =>
  /^\d{9}$/.test(text) && weighted(digitsOf(text), (index) => (index === 8 ? -1 : 9 - index)) % 11 === 0;

const isPhoneLike = (text: string): boolean => {
  const { length } = digitsOf(text);
  return /^\+?[\d ().-]+$/.test(text) && length >= 7 && length <= 15;
};

const word = (names: string): RegExp =>
  new RegExp(`(^|_)(${names})(_?(address|addr|number|num|no))?s?(_?\\d+)?$`);

/** Where two fit a column equally, the earlier wins. */
export const DETECTORS: readonly Detector[] = [
  {
    value: 'email',
    name: word('e_?mail|mail'),
    isCertain: (text) => /^[^\s@]+@[^\s@.]+(\.[^\s@.]+)+$/.test(text),
  },
  {
    value: 'card_number',
    name: word('card|credit_?card|cc|pan'),
    isCertain: (text) => /^[2-6]([ -]?\d){12,18}$/.test(text) && passesLuhn(text),
  },
  { value: 'ip_address', name: word('ip|ipv4|ipv6|remote_addr'), isCertain: (text) => isIP(text) !== 0 },
  {
    value: 'national_id',
    name: word('ssn|sin|nino|dni|cpf|bsn|national_?id|social_?security'),
    isCertain: (text) =>
      [isAmericanSsn, isBritishNino, isCanadianSin, isSpanishDni, isBrazilianCpf, isDutchBsn].some((test) =>
        test(text),
      ),
    isPlausible: (text) => /^[A-Z\d .-]{8,16}$/.test(text) && digitsOf(text).length >= 6,
  },
  {
    value: 'phone',
    name: word('phone|telephone|tel|mobile|cell|fax|msisdn'),
    isCertain: (text) =>
      isPhoneLike(text) &&
      /^(\+[1-9]|\(\d{2,4}\)|\d{3}[ .-]\d{3}[ .-]\d{4}$)/.test(text) &&
      !/^\+\d+\.\d+$/.test(text),
    isPlausible: isPhoneLike,
  },
];
