import { Input, malformed, Output } from './bytes.js';
import { type Codec, i32, string, struct } from './codecs.js';

const VERSION_1 = 0x80010000 | 0;
const [CALL, REPLY, EXCEPTION] = [1, 2, 3];
const UNKNOWN_METHOD = 1;
const APPLICATION_EXCEPTION = struct({ message: [1, string], type: [2, i32] });

/** One call of a method that takes one struct and returns another. */
export class Call {
  readonly method: string;
  private readonly sequence: number;
  private readonly input: Input;

  constructor(body: Buffer) {
    this.input = new Input(body);
    if (i32.read(this.input) !== (VERSION_1 | CALL)) throw malformed('it has another header');
    this.method = string.read(this.input);
    this.sequence = i32.read(this.input);
  }

  argument<T>(codec: Codec<T>): T {
    const { request } = struct({ request: [1, codec] }).read(this.input);
    if (request === undefined) throw malformed('it has no argument');
    return request;
  }

  reply<T>(codec: Codec<T>, success: T): readonly Uint8Array[] {
    const result = struct({ success: [0, codec as Codec<unknown>] });
    return this.message(REPLY, result, { success });
  }

  unknownMethod(): readonly Uint8Array[] {
    const exception = { message: 'Weir does not have this method', type: UNKNOWN_METHOD };
    return this.message(EXCEPTION, APPLICATION_EXCEPTION, exception);
  }

  private message<T>(type: number, codec: Codec<T>, value: T): readonly Uint8Array[] {
    const output = new Output();
    i32.write(output, VERSION_1 | type);
    string.write(output, this.method);
    i32.write(output, this.sequence);
    codec.write(output, value);
    return output.end();
  }
}
