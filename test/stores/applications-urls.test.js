// URLs as applications have them, written for other drivers and by providers. Nothing here connects.
import { expect, test } from "vitest";
import { storeFromUrl } from "../../src/stores/from-url.js";
import { mysqlTarget } from "../../src/stores/mysql/target.js";
import { mysqlTicketCounter } from "../../src/stores/mysql.js";
import { postgresTarget } from "../../src/stores/postgres/target.js";
import { redisTarget } from "../../src/stores/redis/target.js";
import { everythingIn, failureOf, refusal } from "../support/calls.js";

/** What options of `tls.connect` check. */
function checksOf(tls) {
  if (!tls) return tls === false ? "off" : "default";
  if (tls.rejectUnauthorized === false) return "unchecked";
  return tls.checkServerIdentity || tls.verifyIdentity === false ? "authority" : "name";
}

test.for([
  ["postgresql://a/shop?schema=public&connection_limit=5&pool_timeout=0&pgbouncer=true", "default"],
  ["postgis://a/shop?pool=5&encoding=unicode&reaping_frequency=10&prepared_statements=false", "default"],
  ["postgresql+psycopg://a/shop?sslmode=require&supa=base-pooler.x", "name"],
  ["postgresql://a/shop?sslmode=require&channel_binding=require&options=endpoint%3Dep-1", "name"],
  ["postgresql://a/shop?channel_binding=require", "name"],
  ["postgresql://a/shop?sslmode=verify-full&sslrootcert=system&sslnegotiation=direct", "name"],
  ["postgresql://a/shop?sslrootcert=system", "name"],
  ["postgres://a/shop?sslmode=prefer&gssencmode=disable&sslsni=1&sslcompression=0", "name"],
  ["postgres://a/shop?sslmode=verify-ca", "name"],
  ["postgres://a/shop?sslmode=verify-ca&sslrootcert=/ca.pem", "authority"],
  ["postgres://a/shop?sslmode=require&sslrootcert=/ca.pem", "name"],
  ["postgres://a/shop?sslmode=require&uselibpqcompat=true&ssl=true", "unchecked"],
  ["postgres://a/shop?sslmode=require&uselibpqcompat=true&sslrootcert=/ca.pem", "authority"],
  ["postgres://a/shop?sslmode=verify-full&sslmode=no-verify", "unchecked"],
  ["postgres://a/shop?sslmode=no-verify&sslaccept=strict", "name"],
  ["postgres://a/shop?sslmode=verify-full&sslaccept=accept_invalid_certs", "name"],
  ["postgres://a/shop?sslaccept=strict", "name"],
  ["postgres://a/shop?sslmode=disable&ssl=true&sslrootcert=/ca.pem", "off"],
  ["postgres://a/shop?ssl=false", "off"],
  ["postgres://a/shop?sslmode=", "default"],
  ["postgres://a/shop?ssl=require", "name"],
  ["jdbc:postgresql://a/shop?user=app&password=x&sslMode=require&ApplicationName=x&reWriteBatchedInserts=true", "name"],
  ["jdbc:postgresql://a/shop?ssl=true&sslfactory=org.postgresql.ssl.NonValidatingFactory", "unchecked"],
])("%s reaches shop, and TLS is %s", async ([url, checks]) => {
  expect((await storeFromUrl(url)).location).toBe("postgres://a:5432/shop, table hapax.records, no prefix");
  expect(checksOf(postgresTarget(url).driver.ssl)).toBe(checks);
});

test.for([
  ["mysql://a/shop?connection_limit=5&pool_timeout=2&socket_timeout=3&connect_timeout=4", "default"],
  ["mysql2://a/shop?reconnect=true&encoding=utf8mb4&pool=5&collation=utf8mb4_bin&sql_mode=ANSI", "default"],
  ["trilogy://a/shop?ssl_mode=verify_identity", "name"],
  ["mysql+pymysql://a/shop?charset=utf8mb4&ssl_ca=/ca.pem&ssl_verify_cert=true&ssl_verify_identity=true", "name"],
  ["mysql://a/shop?sslaccept=strict", "name"],
  ["mysql://a/shop?sslaccept=accept_invalid_certs", "unchecked"],
  ["mysql://a/shop?sslcert=/ca.pem", "name"],
  ['mysql://a/shop?ssl={"rejectUnauthorized":true}', "name"],
  ["mysql://a/shop?ssl-mode=REQUIRED", "unchecked"],
  ["mysql://a/shop?ssl-mode=PREFERRED", "default"],
  ["mysql://a/shop?ssl-mode=PREFERRED&ssl-ca=/ca.pem", "authority"],
  ["mysql://a/shop?tls=true&parseTime=true", "name"],
  ["jdbc:mysql://a/shop?useSSL=false&requireSSL=false&allowPublicKeyRetrieval=true&serverTimezone=UTC", "off"],
  ["jdbc:mysql://a/shop?useUnicode=true&characterEncoding=utf8&useServerPrepStmts=true&autoReconnect=true", "default"],
  ["jdbc:mysql://a/shop?useSSL=true&verifyServerCertificate=true&enabledTLSProtocols=TLSv1.2", "authority"],
  ["jdbc:mysql://a/shop?sslMode=VERIFY_IDENTITY&user=app&password=x", "name"],
  ["jdbc:mysql://a/shop?useSSL=true", "unchecked"],
  ["jdbc:mysql://a/shop?useSSL=true&requireSSL=false", "default"],
  ["jdbc:mysql://a/shop?useSSL=true&requireSSL=false&verifyServerCertificate=true", "authority"],
  [
    "jdbc:mysql://a/shop?cachePrepStmts=true&rewriteBatchedStatements=true&zeroDateTimeBehavior=convertToNull",
    "default",
  ],
  ["jdbc:mariadb://a/shop?useSsl=true", "name"],
  ["jdbc:mariadb://a/shop?useSSL=true", "name"],
  ["jdbc:mariadb://a/shop?useSSL=false", "off"],
  ["mysql+pymysql://a/shop?ssl_ca=/ca.pem&ssl_verify_cert=True&ssl_check_hostname=True", "name"],
])("%s reaches the database hapax, and TLS is %s", async ([url, checks]) => {
  expect((await storeFromUrl(url)).location).toBe("mysql://a:3306/hapax, table hapax_records, no prefix");
  expect(checksOf(mysqlTarget(url, []).driver.ssl)).toBe(checks);
});

test.for([
  ["redis://a/2?family=0&protocol=3&socket_timeout=5", "off"],
  ["redis://a?db=2&ssl=true", "name"],
  ["rediss://a/2?ssl_cert_reqs=CERT_REQUIRED&ssl_check_hostname=false", "name"],
  ["rediss://a/2?ssl_cert_reqs=none", "unchecked"],
])("%s reaches database 2, and TLS is %s", ([url, checks]) => {
  const { location, driver } = redisTarget(url, []);
  expect([location, checksOf(driver.socket.tls && driver.socket)]).toEqual(["redis://a:6379/2", checks]);
});

test("hosts, logins, sockets and files are read under other tools' names", () => {
  const placeOf = (query) => postgresTarget(`postgres:///shop?${query}`).location;
  expect(placeOf("host=b,a&port=2,1")).toBe(postgresTarget("postgres://a:1,b:2/shop").location);
  expect(placeOf("host=a,b&port=7")).toBe("postgres://a:7,b:7/shop");
  expect(placeOf("host=a,b&port=,7")).toBe("postgres://a:5432,b:7/shop");
  expect(postgresTarget("postgres://a/shop?schema_search_path=tenant,public").statedSchemas).toEqual([
    "tenant",
    "public",
  ]);
  expect(postgresTarget("postgres://a/shop?sslcert=/ca.pem").security.files).toEqual({ ca: "/ca.pem" });
  expect(mysqlTarget("mysql://localhost/shop?socket=(/run/my.sock)", []).location).toBe("mysql:///run/my.sock");
  const { driver } = mysqlTarget("jdbc:mysql://a/shop?user=app&password=x&ssl=Amazon%20RDS", []);
  expect(driver).toEqual({ user: "app", password: "x", ssl: "Amazon RDS" });
  expect(redisTarget("redis://a?family=6&password=x", []).driver).toMatchObject({
    socket: { family: 6 },
    password: "x",
  });
});

test.for([
  ["postgres://a/shop?sslmod=require", 'not read its "sslmod"'],
  ["mysql://a/shop?sll-mode=VERIFY_CA", 'not read its "sll-mode"'],
  ["postgres://a/shop?sslmode=verify", "choose one of"],
  ["postgres://a/shop?sslcrldir=/crl", "does not read"],
  ["postgres://a/shop?gssencmode=require", "no GSSAPI"],
  ["postgres://a/shop?sslmode=disable&channel_binding=require", "more of TLS"],
  ["postgres://a/shop?sslmode=no-verify&sslrootcert=system", "more of TLS"],
  ["postgres://a/shop?host=a,b", "also given as"],
  ["postgres:///shop?host=a,b&port=1,2,3", "one for each host"],
  ["postgres:///shop?host=a,,b", "empty one"],
  ["jdbc:postgresql:///shop?cloudSqlInstance=p:r:i&socketFactory=x&password=hunter2", "does not read"],
  ["postgresql+pg8000://app:hunter2@/shop?unix_sock=/cloudsql/i/.s.PGSQL.5432", "does not read"],
  ["jdbc:mariadb://a/shop?localSocket=/run/other.sock", "does not read"],
  ["mysql+pymysql:///shop?read_default_file=/etc/my.cnf", "does not read"],
  ["postgres://a/shop?schema=public?sslmode=require", "sslmode= is not read"],
  ["mysql://a/shop&ssl-mode=VERIFY_IDENTITY", "ssl-mode= is not read"],
  ["jdbc:postgresql://b/shop&password=hunter2", "password= is not read"],
  ["jdbc:postgresql://b/shop;user=app;password=hunter2", "password= is not read"],
  ["jdbc:mysql://(host=b,password=hunter2)/shop", "host or host:port"],
  ["prisma+postgres://a/?api_key=hunter2", "direct URL"],
  ["jdbc:mysql://a/shop?password=hunter2&trustCertificateKeyStoreUrl=file:x", "does not read"],
  ["jdbc:mysql://a/shop?socketFactory=x&cloudSqlInstance=y", "does not read"],
  ["mysql://a/shop?useSSL=false&sslaccept=strict", "turns TLS off"],
  ["mysql://a/shop?connection_limit=5&prefx=x", 'Did you mean "prefix"'],
  ["mysql://a/shop?Schema=x", 'Did you mean "schema"'],
  ["mysql://a/shop?host=b", "does not read"],
  ["mysql://a/shop?socket=", "socket is empty"],
  ["mysql://a/shop?socket=/a&socketPath=/b", "socket under two names"],
  ["postgres://a/shop?sslMode=verify-full&sslmode=disable", "sslmode under two names"],
  ["redis://a/1?db=2", "also given as"],
  ["redis://a?db=", "db is empty"],
  ["redis://a?keyPrefix=x", 'not read its "keyPrefix"'],
  ["redis://a?schema=x", 'not read its "schema"'],
  ["redis://a?sentinelMasterId=x", "does not read"],
  ["rediss://a?ssl=false", "turns that off"],
  ["redis://a?acceptRisk=yes", "list of names"],
])("%s is refused", async ([url, text]) => {
  const error = await failureOf(storeFromUrl(url.replace("://a", "://app:hunter2@a")));
  expect(error).toMatchObject(refusal("INVALID_OPTION", text));
  expect(everythingIn(error)).not.toContain("hunter2");
});

test("a store's parameter on a counter's URL is refused", () => {
  expect(() => mysqlTicketCounter("mysql://a/shop?prefix=x")).toThrow('not read its "prefix"');
});

test("pg gets no URL, in which it would misread a timeout or a database's name", () => {
  const { driver } = postgresTarget("postgres://a/shop%232?statement_timeout=30s&query_timeout=1&options=-c%20a%3Db");
  expect(driver).toEqual({ database: "shop#2", options: "-c a=b" });
});
