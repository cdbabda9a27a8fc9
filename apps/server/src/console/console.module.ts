import { Module } from '@nestjs/common';
import { BuiltFiles } from './built-files.js';
import { ConsoleController } from './console.controller.js';
import { SignInMethods } from './sign-in-methods.js';

@Module({ controllers: [ConsoleController], providers: [BuiltFiles, SignInMethods] })
export class ConsoleModule {}
