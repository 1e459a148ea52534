// A UUID as the package short-uuid writes it: one number in Flickr's base58, which has its lower case first.

import { fromDigits, strayCharacter, toDigits } from "../../encodings/alphabet.js";
import { numberToUuid, uuidToNumber } from "../../formats/uuid-bytes.js";
import { invalidId } from "../../options.js";
import { show } from "../../text.js";

const ALPHABET = "123456789abcdefghijkmnopqrstuvwxyzABCDEFGHJKLMNPQRSTUVWXYZ";
const WIDTH = 22;

export const shortUuid = {
  /** Its early releases did not pad, so a shorter text is read too. */
  read(text: string): string {
    const refuse = (problem: string): Error => invalidId(text, "a short-uuid", problem);
    if (text === "" || text.length > WIDTH) throw refuse(`give 1 to ${WIDTH} characters.`);
    const stray = strayCharacter(text, ALPHABET);
    if (stray !== undefined) throw refuse(`${show(stray)} is not in its alphabet.`);
    const number = fromDigits(text, ALPHABET);
    if (number >> 128n) throw refuse("it is above 128 bits.");
    return numberToUuid(number);
  },
  write: (uuid: string): string => toDigits(uuidToNumber(uuid), ALPHABET, WIDTH),
};
