package app

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/redis/go-redis/v9"
)

// CheckRedis writes a key from a script, as Asynq does. It needs no database.
func (s Settings) CheckRedis(ctx context.Context) error {
	options, err := s.redis()
	if err != nil {
		return err
	}
	options.ContextTimeoutEnabled = true
	client := redis.NewClient(options)
	return errors.Join(client.Eval(ctx, `return redis.call("SET", KEYS[1], "", "EX", 1)`, []string{"asynq:berth-doctor"}).Err(), client.Close())
}

func (s Settings) redis() (*redis.Options, error) {
	options, err := redis.ParseURL(s.RedisURL)
	if err != nil { // The parser's own message may repeat the password.
		return nil, errors.New("BERTH_REDIS_URL: write it as redis://:password@host:6379/0, rediss://… or unix:///path")
	}
	return options, nil
}

// redis says how to reach Redis, starting one in this process if none is set.
func (a *App) redis() (options *redis.Options, stop func(), err error) {
	if a.Settings.RedisURL != "" {
		options, err = a.Settings.redis()
		return options, func() {}, err
	}
	server, password := miniredis.NewMiniRedis(), rand.Text()
	server.RequireAuth(password)
	if err := server.Start(); err != nil {
		return nil, nil, fmt.Errorf("start the in-process Redis: %w", err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	go expireKeys(ctx, server)
	return &redis.Options{Addr: server.Addr(), Password: password}, func() { cancel(); server.Close() }, nil
}

// expireKeys passes the time for miniredis, whose keys would otherwise live for ever.
func expireKeys(ctx context.Context, server *miniredis.Miniredis) {
	for ticks := time.Tick(time.Second); ; server.FastForward(time.Second) {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
	}
}
