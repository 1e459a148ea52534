// The Go client behind the commands that adapters.js describes.
package main

import (
	"bufio"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"hapax"
)

var (
	ctx     = context.Background()
	client  *hapax.Client
	counter atomic.Int64
)

func main() {
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		result, err := obey(strings.Split(lines.Text(), "\t"))
		var failure *hapax.Error
		if errors.As(err, &failure) {
			result = fmt.Sprintf("! %s %t %s", failure.Code, failure.Retryable, failure.Message)
		} else if err != nil {
			panic(err)
		}
		fmt.Println(result)
	}
}

func obey(words []string) (_ string, err error) {
	command, name, last := words[0], words[1], words[4]
	count, _ := strconv.Atoi(words[2])
	switch command {
	case "open":
		options := hapax.Options{URLs: strings.Split(name, ","), Timeout: time.Duration(count) * time.Millisecond, Token: words[3]}
		if pem, err := os.ReadFile(last); err == nil {
			options.TLS = &tls.Config{RootCAs: x509.NewCertPool()}
			options.TLS.RootCAs.AppendCertsFromPEM(pem)
		}
		client, err = hapax.New(options)
		return "", err
	case "take":
		params := hapax.Params{}
		if words[3] != "" {
			params["scope"] = words[3]
		}
		ids, err := client.Take(ctx, name, count, params)
		return strings.Join(ids, ","), err
	case "rate":
		return rate(generatorOf(words[3], name, ""), words[3] == "peer", time.Duration(count)*time.Millisecond)
	}
	threads, _ := strconv.Atoi(words[3])
	lists, failures := make([]string, threads), make([]error, threads)
	var group sync.WaitGroup
	for thread := range lists {
		group.Add(1)
		go func(thread int) {
			defer group.Done()
			ids := make([]string, count)
			for index := 0; index < count && failures[thread] == nil; index++ {
				var id int64
				id, failures[thread] = generatorOf(command, name, last).Next(ctx)
				ids[index] = strconv.FormatInt(id, 10)
			}
			lists[thread] = strings.Join(ids, ",")
		}(thread)
	}
	group.Wait()
	return strings.Join(lists, " "), errors.Join(failures...)
}

func generatorOf(kind, name, site string) *hapax.Generator {
	if value, err := strconv.ParseInt(site, 10, 64); err == nil {
		return client.SnowflakeWith(name, map[string]int64{"site": value})
	}
	if kind == "snowflake" {
		return client.Snowflake(name)
	}
	return client.Sequence(name)
}

func rate(generator *hapax.Generator, isPeer bool, length time.Duration) (string, error) {
	began, calls := time.Now(), 0
	for ; time.Since(began) < length; calls += 1000 {
		for index := 0; index < 1000; index++ {
			if isPeer {
				counter.Add(1)
			} else if _, err := generator.Next(ctx); err != nil {
				return "", err
			}
		}
	}
	return fmt.Sprintf("%.0f", float64(calls)/time.Since(began).Seconds()), nil
}
