import { Body, Controller, Get, Header, HttpCode, Param, Post, Req, Res } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import Negotiator from 'negotiator';
import { Public } from '../http/authentication.js';
import { BuiltFiles } from './built-files.js';
import { SignInMethods, type OidcSignIn } from './sign-in-methods.js';
import { grantIn, type Tokens } from './token-exchange.js';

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
  "connect-src 'self'",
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
  async page(@Res() reply: FastifyReply): Promise<void> {
    const page = await this.files.page();
    await reply
      .headers({
        'content-type': 'text/html; charset=utf-8',
        'content-security-policy': POLICY.join('; '),
        'referrer-policy': 'same-origin',
        'cross-origin-opener-policy': 'same-origin',
      })
      .send(page);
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
  @Post('console/sign-in/token')
  @HttpCode(200)
  @Header('cache-control', 'no-store')
  token(@Body() body: unknown, @Req() request: FastifyRequest): Promise<Tokens> {
    return this.signIn.tokensFor(grantIn(body), request.ip);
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
}
