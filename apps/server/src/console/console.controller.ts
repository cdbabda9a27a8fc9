import { Controller, Get, Param, Req, Res } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import Negotiator from 'negotiator';
import { Public } from '../http/authentication.js';
import { BuiltFiles } from './built-files.js';
import { SignInMethods, type OidcSignIn } from './sign-in-methods.js';

/** GraphiQL's style sheet holds its fonts as data. */
const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self' data:",
  'font-src data:',
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
];

/** The console's files, which are the same for everyone. It gets all its data through the other doors. */
@Controller()
export class ConsoleController {
  constructor(
    private readonly files: BuiltFiles,
    private readonly signIn: SignInMethods,
  ) {}

  @Public()
  @Get(['', 'console', 'console/:view'])
  page(@Res() reply: FastifyReply): Promise<void> {
    return this.sendPage(reply, []);
  }

  /** Only this page may talk to the identity provider, to exchange its code. */
  @Public()
  @Get('console/callback')
  async callback(@Res() reply: FastifyReply): Promise<void> {
    // The page asks again, and shows why it failed.
    const oidc = await this.signIn.oidc().catch(() => undefined);
    await this.sendPage(reply, oidc ? [new URL(oidc.tokenEndpoint).origin] : []);
  }

  @Public()
  @Get('console/sign-in/methods')
  methods(): { oidc: boolean } {
    return { oidc: this.signIn.offersOidc };
  }

  @Public()
  @Get('console/sign-in/oidc')
  oidc(): Promise<OidcSignIn> {
    return this.signIn.oidc();
  }

  @Public()
  @Get('console/assets/:name')
  async asset(
    @Param('name') name: string,
    @Req() request: FastifyRequest,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    const { mediaType, plain, gzipped } = await this.files.asset(name);
    const zips = new Negotiator(request).encoding(['gzip', 'identity']) === 'gzip';
    await reply
      .headers({
        'content-type': mediaType,
        'cache-control': 'public, max-age=31536000, immutable',
        vary: 'accept-encoding',
        ...(zips && { 'content-encoding': 'gzip' }),
      })
      .send(zips ? gzipped : plain);
  }

  private async sendPage(reply: FastifyReply, origins: readonly string[]): Promise<void> {
    const page = await this.files.page();
    await reply
      .headers({
        'content-type': 'text/html; charset=utf-8',
        'content-security-policy': [...POLICY, ["connect-src 'self'", ...origins].join(' ')].join('; '),
        'referrer-policy': 'same-origin',
        'cross-origin-opener-policy': 'same-origin',
      })
      .send(page);
  }
}
