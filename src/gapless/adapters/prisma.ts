import { type Adapter, dialectOf, has } from "./adapter.js";

export const prisma: Adapter = (tx) =>
  has(tx, "$queryRawUnsafe", "$executeRawUnsafe") && {
    dialect: dialectOf("Prisma", tx._activeProvider),
    select: (sql) => tx.$queryRawUnsafe(sql),
    run: async (sql) => ({ affectedRows: await tx.$executeRawUnsafe(sql) }),
    instead: has(tx, "$connect") && "prisma.$transaction(async (tx) => ...)",
  };
