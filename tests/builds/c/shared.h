#define FACTOR 7

#ifdef __cplusplus
extern "C" {
#endif
int scale(int value);
int twice(int value);
#ifdef __cplusplus
}
#endif
