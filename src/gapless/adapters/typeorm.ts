import { type Adapter, dialectOf, has, innermost } from "./adapter.js";

export const typeorm: Adapter = (tx) => {
  const source = [tx, tx.dataSource ?? tx.connection].find((each) => has(each, "createQueryRunner", "getMetadata"));
  if (!source || !has(tx, "query")) return false;
  const runner = has(tx, "startTransaction") ? tx : tx.queryRunner;
  return {
    dialect: dialectOf("TypeORM", source.options.type),
    select: (sql) => (runner ?? tx).query(sql),
    connection: async () => innermost(await runner.connect()),
    instead: !runner && "dataSource.transaction(async (manager) => ...)",
    isOver: () => runner?.isReleased,
  };
};
